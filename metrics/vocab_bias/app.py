import simdiv

demo = simdiv.demo_page("vocab_bias")

if __name__ == "__main__":
    simdiv.launch_demo(demo)
