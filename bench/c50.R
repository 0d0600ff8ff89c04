# Rscript c50.R FILE SETTING...: R's C50 on a table that bench/c50.py wrote.
# Prints a line for each setting: rows right over the folds, then the size and CPU seconds of a
# fit on the rows whose fold is not -1. Rows of fold 0 are never tested.
suppressMessages(library(C50))
arguments <- commandArgs(trailingOnly = TRUE)
rows <- read.csv(arguments[1], stringsAsFactors = TRUE, na.strings = "")
x <- rows[setdiff(names(rows), c("class", "fold"))]
x <- x[sapply(x, function(cells) length(unique(na.omit(cells))) > 1)]  # C50 refuses the others.

fit <- function(setting, chosen) {
  control <- C5.0Control(winnow = setting == "winnow", fuzzyThreshold = setting == "soft", seed = 1)
  C5.0(x[chosen, ], rows$class[chosen], rules = setting == "rules",
       trials = if (setting == "trials") 10 else 1, control = control)
}
right <- function(model, chosen) sum(predict(model, x[chosen, ]) == rows$class[chosen])

for (setting in arguments[-1]) {
  times <- system.time(whole <- fit(setting, rows$fold != -1))
  total <- if (any(rows$fold == -1)) right(whole, rows$fold == -1) else 0
  for (fold in unique(rows$fold[rows$fold > 0])) {
    total <- total + right(fit(setting, rows$fold != fold), rows$fold == fold)
  }
  cat(setting, total, sum(whole$size, na.rm = TRUE), times[["user.self"]] + times[["sys.self"]], "\n")
}
