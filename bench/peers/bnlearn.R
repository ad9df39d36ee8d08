# Usage: bnlearn.R METHOD SEED SECONDS FILE...
# Learns a graph from each file, again and again until SECONDS are spent.
suppressPackageStartupMessages(library(bnlearn))
args <- commandArgs(trailingOnly = TRUE)
learn <- switch(args[1],
  "hc" = hc,
  "pc" = pc.stable,
  "chow-liu" = chow.liu
)
set.seed(as.integer(args[2]))
cpu <- function() sum(proc.time()[c("user.self", "sys.self", "user.child", "sys.child")])

for (file in args[-(1:3)]) {
  data <- read.csv(file, colClasses = "factor", check.names = FALSE)
  # bnlearn refuses a constant column.
  data <- data[vapply(data, nlevels, 0L) > 1]
  invisible(gc())
  start <- cpu()
  cat(sprintf("start\t%f\n", start))
  flush(stdout())
  calls <- 0
  repeat {
    graph <- suppressWarnings(learn(data))
    calls <- calls + 1
    spent <- cpu() - start
    if (spent >= as.numeric(args[3])) break
  }
  cat(sprintf("%s\t%s\n", arcs(graph)[, "from"], arcs(graph)[, "to"]), sep = "")
  cat(sprintf("seconds\t%f\n", spent / calls))
}
