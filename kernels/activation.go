package kernels

import "math"

func sigmoid(x float32) float32 { return 1 / (1 + float32(math.Exp(float64(-x)))) }

func silu(x float32) float32 { return x / (1 + float32(math.Exp(float64(-x)))) }

func gelu(x float32) float32 { return x * float32(math.Erfc(-float64(x)/math.Sqrt2)) / 2 }

func geluTanh(x float32) float32 {
	inner := math.Sqrt(2/math.Pi) * float64(x+0.044715*x*x*x)
	return x * float32(1+math.Tanh(inner)) / 2
}
