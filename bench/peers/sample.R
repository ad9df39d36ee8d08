# Usage: sample.R NETWORK SEED ROWS FILE...
# Writes a sample of a BIF network to each file, and prints the network's edges.
suppressPackageStartupMessages(library(bnlearn))
args <- commandArgs(trailingOnly = TRUE)
network <- read.bif(args[1])
set.seed(as.integer(args[2]))

for (file in args[-(1:3)]) {
  data <- rbn(network, as.integer(args[3]))
  # Plain codes keep a state such as "None" from being read as a missing value.
  data[] <- lapply(data, function(column) paste0("s", as.integer(column)))
  write.csv(data, file, row.names = FALSE, quote = FALSE)
}
cat("start\t0\n", sprintf("%s\t%s\n", arcs(network)[, "from"], arcs(network)[, "to"]), "seconds\t0\n", sep = "")
