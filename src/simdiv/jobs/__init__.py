"""Work that draws on several modules or runs: the audit, and the STS paper's grid."""
