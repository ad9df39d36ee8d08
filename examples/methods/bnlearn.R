# A learner: reads a CSV of samples, and prints the edges that one of bnlearn's algorithms finds.
samples <- read.csv(commandArgs(TRUE)[1], colClasses = "factor", check.names = FALSE, na.strings = "")
samples <- Filter(function(column) nlevels(column) > 1, droplevels(na.omit(samples)))
set.seed(as.integer(Sys.getenv("CREDENCE_SEED")))
graph <- switch(Sys.getenv("CREDENCE_SETTING_ALGORITHM"),
  tabu = bnlearn::tabu(samples),
  restarts = bnlearn::hc(samples, restart = 30, perturb = 10),
  mmhc = bnlearn::mmhc(samples),
  pc = bnlearn::pc.stable(samples),
  stop("the algorithm is one of tabu, restarts, mmhc and pc")
)
write.csv(bnlearn::arcs(graph), stdout(), row.names = FALSE)
