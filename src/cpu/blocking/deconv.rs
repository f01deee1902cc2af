//! Block sizes of deconvolutions.
