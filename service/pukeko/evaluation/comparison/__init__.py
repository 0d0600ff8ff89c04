"""Setting results side by side: tests of significance, rankings and recommendations."""
