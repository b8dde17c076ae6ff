from simdiv.demos.app import launch, page

demo = page("caption_similarity")

if __name__ == "__main__":
    launch(demo)
