from simdiv.demos.app import launch, page

demo = page("audiocaps")

if __name__ == "__main__":
    launch(demo)
