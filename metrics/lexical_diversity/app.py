from simdiv.demos.app import launch, page

demo = page("lexical_diversity")

if __name__ == "__main__":
    launch(demo)
