# glmnet, speaking lassoref's JSON-lines protocol. To audit another R solver, change `fit`, `declined`
# and library(glmnet). `fit` returns the coefficients, or list(coef = ..., intercept = ...).
#
#     lassoref audit --features fit_intercept,weights,sample_weight -- Rscript glmnet.R [SETTINGS]
#
# SETTINGS is a JSON object of further arguments to glmnet, such as '{"thresh": 1e-20}'.

suppressPackageStartupMessages({
  library(glmnet)
  library(jsonlite)
})
arguments <- commandArgs(trailingOnly = TRUE)
settings <- if (length(arguments)) parse_json(arguments[1]) else list()

fit <- function(problem) {
  X <- design(problem$X)
  w <- if (is.null(problem$weights)) rep(1, ncol(X)) else problem$weights
  s <- if (is.null(problem$sample_weight)) rep(1, nrow(X)) else problem$sample_weight
  if (problem$estimator != "Lasso") return(list(unsupported = "glmnet's lasso is the penalised form"))
  if (ncol(X) < 2) return(list(unsupported = "glmnet needs two or more columns"))

  # glmnet minimises RSS/2S + lambda * penalty, after scaling the penalty factors to a mean of 1.
  lambda <- problem$lam * mean(w) / (2 * sum(s))
  if (all(w == 0)) w[] <- 1
  model <- do.call(glmnet, c(settings, list(
    x = X, y = problem$y, weights = s, penalty.factor = w, lambda = lambda,
    intercept = problem$fit_intercept, standardize = FALSE
  )))
  list(coef = as.numeric(model$beta[, 1]), intercept = as.numeric(model$a0[1]))
}

# Inputs that glmnet declines in so many words, which is not a wrong answer.
declined <- "y is constant|zero variance|All used predictors"

design <- function(X) {
  if (is.matrix(X)) return(X + 0)
  Matrix::sparseMatrix(i = X$indices + 1, p = X$indptr, x = as.numeric(X$data), dims = X$shape)
}

# jsonlite writes at most 15 digits, and a float64 needs 17.
exactly <- function(x) {
  text <- ifelse(is.finite(x), sprintf("%.17g", x), '"NaN"')
  structure(paste0("[", paste(text, collapse = ","), "]"), class = "json")
}

input <- file("stdin", "r")
while (length(line <- readLines(input, n = 1))) {
  request <- parse_json(line, simplifyVector = TRUE)
  warned <- character()
  sink(stderr())  # what the solver prints must not pass for a reply
  reply <- tryCatch(
    withCallingHandlers(fit(request$problem), warning = function(warning) {
      warned <<- c(warned, conditionMessage(warning))
      invokeRestart("muffleWarning")
    }),
    error = function(error) {
      text <- conditionMessage(error)
      if (grepl(declined, text)) list(unsupported = text) else list(error = text)
    }
  )
  sink()
  if (!is.list(reply)) reply <- list(coef = as.numeric(reply))
  reply <- lapply(reply, function(value) if (is.numeric(value)) exactly(value) else value)
  reply <- c(list(id = request$id, warnings = warned), reply)
  cat(toJSON(reply, auto_unbox = TRUE, json_verbatim = TRUE), "\n", sep = "")
  flush(stdout())
}
