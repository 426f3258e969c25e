"""What the estimators share: their protocol, class statistics and covariance algebra."""
