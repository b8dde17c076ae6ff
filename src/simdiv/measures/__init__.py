"""What is measured. Each measure declares its keys, and turns texts into statistics."""
