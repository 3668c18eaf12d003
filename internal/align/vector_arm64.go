package align

const accelerated = true
