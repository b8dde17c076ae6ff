from simdiv.demos.app import launch, page

demo = page("vocab_bias")

if __name__ == "__main__":
    launch(demo)
