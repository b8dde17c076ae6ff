from simdiv.demos.app import launch, page

demo = page("clotho")

if __name__ == "__main__":
    launch(demo)
