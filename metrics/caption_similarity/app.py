import simdiv

demo = simdiv.demo_page("caption_similarity")

if __name__ == "__main__":
    simdiv.launch_demo(demo)
