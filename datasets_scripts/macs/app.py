import simdiv

demo = simdiv.demo_page("macs")

if __name__ == "__main__":
    simdiv.launch_demo(demo)
