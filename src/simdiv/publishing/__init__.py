"""Export to Spaces, and uploads to the Hugging Face Hub."""
