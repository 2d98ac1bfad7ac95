"""VLFeat's EM, through ctypes. On Debian the library is in libvlfeat-dev."""

import ctypes
import ctypes.util

import numpy as np
import pytest

FLOAT = 1


def em(X, weights, means, variances, iterations):
    """Run EM on float32 rows from the given start, and return the last mean log-likelihood."""
    vl = ctypes.CDLL(ctypes.util.find_library("vl") or pytest.skip("needs VLFeat"))
    size = ctypes.c_ulonglong
    vl.vl_gmm_new.restype = ctypes.c_void_p
    vl.vl_gmm_em.restype = ctypes.c_double
    vl.vl_set_num_threads(size(0))  # as many as OpenMP has
    model = ctypes.c_void_p(vl.vl_gmm_new(FLOAT, size(X.shape[1]), size(len(weights))))
    for name, values in (("priors", weights), ("means", means), ("covariances", variances)):
        getattr(vl, f"vl_gmm_set_{name}")(model, np.ascontiguousarray(values, np.float32).ctypes)
    vl.vl_gmm_set_covariance_lower_bound(model, ctypes.c_double(1e-6))
    vl.vl_gmm_set_max_num_iterations(model, size(iterations))
    log_likelihood = vl.vl_gmm_em(model, X.ctypes, size(len(X)))
    vl.vl_gmm_delete(model)
    return log_likelihood / len(X)
