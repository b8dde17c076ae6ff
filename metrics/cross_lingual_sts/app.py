from simdiv.demos.app import launch, page

demo = page("cross_lingual_sts")

if __name__ == "__main__":
    launch(demo)
