# A learner: reads a CSV of samples, and prints the edges that bnlearn's tabu search finds.
samples <- read.csv(commandArgs(TRUE)[1], colClasses = "factor", check.names = FALSE, na.strings = "")
samples <- Filter(function(column) nlevels(column) > 1, droplevels(na.omit(samples)))
set.seed(as.integer(Sys.getenv("CREDENCE_SEED")))
graph <- bnlearn::tabu(samples, score = Sys.getenv("CREDENCE_SETTING_SCORE"), tabu = as.integer(Sys.getenv("CREDENCE_SETTING_TABU")))
write.csv(bnlearn::arcs(graph), stdout(), row.names = FALSE)
