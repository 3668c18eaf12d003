package vector

// Every arm64 processor has NEON.
const accelerated = true
