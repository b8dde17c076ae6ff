import simdiv

demo = simdiv.demo_page("translated_sts")

if __name__ == "__main__":
    simdiv.launch_demo(demo)
