import simdiv

demo = simdiv.demo_page("lexical_diversity")

if __name__ == "__main__":
    simdiv.launch_demo(demo)
