import simdiv

demo = simdiv.demo_page("audiocaps")

if __name__ == "__main__":
    simdiv.launch_demo(demo)
