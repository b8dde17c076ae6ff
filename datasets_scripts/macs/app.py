from simdiv.demos.app import launch, page

demo = page("macs")

if __name__ == "__main__":
    launch(demo)
