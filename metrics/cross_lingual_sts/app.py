import simdiv

demo = simdiv.demo_page("cross_lingual_sts")

if __name__ == "__main__":
    simdiv.launch_demo(demo)
