from simdiv.demos.app import launch, page

demo = page("translated_sts")

if __name__ == "__main__":
    launch(demo)
