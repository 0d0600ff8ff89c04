"""Forms that combine several models of any form."""
