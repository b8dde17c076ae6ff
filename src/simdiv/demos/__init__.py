"""The Gradio demos. Each module has `TITLE` and `build(opened)`; `simdiv.demos.app` makes pages of them."""
