"""The admission exam and its practice items: reference traces, judged in the real workbench."""
