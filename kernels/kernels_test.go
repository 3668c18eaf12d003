package kernels

import (
	"errors"
	"testing"
)

func TestAKernelNeedsItsTiling(t *testing.T) {
	gemm, gemv := GEMM{Columns: 128, Depth: 128, Type: F16}, GEMV{Columns: 128, Depth: 128, Weights: F16}
	gemm.Epilogue.Output, gemv.Epilogue.Output = F16, F16
	attention := CachedAttention{Cache: CacheShape{Type: F16, Heads: 2, Time: 100}}
	paged, dp4a := PagedAttention{Cache: PagedShape{Heads: 2, Time: 16, Size: 128}, Group: 4}, DP4A{Columns: 128, Depth: 256, Weights: Q4K, Epilogue: gemv.Epilogue}
	for bare, tiled := range map[Generator]Generator{
		gemm: gemm.Tiled(MMA, 1, 80, 99<<10), gemv: gemv.Tiled(MMA, 1, 80), attention: attention.Tiled(1, 80),
		paged: paged.Tiled(MMA, 1, 100, 80), dp4a: dp4a.Tiled(1, 80),
	} {
		if _, err := bare.Generate(MMA); !errors.Is(err, errNotTiled) {
			t.Errorf("%T without a tiling gives %v", bare, err)
		}
		if _, err := tiled.Generate(MMA); err != nil {
			t.Errorf("%T: %v", tiled, err)
		}
	}
}
