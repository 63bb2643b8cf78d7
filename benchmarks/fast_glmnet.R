# Runs glmnet for benchmarks/fast_peers.py. See `Worker` there.
suppressMessages(library(glmnet))
setwd(commandArgs(TRUE)[1])
input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  v <- scan(text = line, quiet = TRUE)
  n <- v[2]; p <- v[3]; stored <- v[4]
  if (v[1]) {
    y <- readBin("y", "double", n)
    X <- if (stored) {
      sparseMatrix(i = readBin("rows", "integer", stored), p = readBin("starts", "integer", p + 1),
                   x = readBin("values", "double", stored), dims = c(n, p), index1 = FALSE)
    } else matrix(readBin("values", "double", n * p), n, p)
  }
  start <- Sys.time()
  fit <- suppressWarnings(glmnet(X, y, lambda = v[6], thresh = v[7], intercept = FALSE, standardize = FALSE))
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  writeBin(as.numeric(fit$beta[, 1]), "coef")
  cat("seconds", seconds, "\n")
}
