package picture

import "math"

// Resize returns the picture at another size, byte for byte as Pillow's Lanczos filter does: across and
// then down, in fixed point, rounding to bytes in between. At the same size it returns p itself.
func (p *RGB) Resize(width, height int) *RGB {
	return p.resizeAcross(width).resizeDown(height)
}

const (
	lobes     = 3  // of the Lanczos filter
	precision = 22 // fractional bits of a weight, which leave room in 32 for a byte and the filter's overshoot
	half      = 1 << (precision - 1)
)

// A window is the run of source pixels that make one resized pixel.
type window struct {
	first   int
	weights []int32
}

func lanczos(x float64) float64 {
	if x < -lobes || x >= lobes {
		return 0
	}
	return sinc(x) * sinc(x/lobes)
}

func sinc(x float64) float64 {
	if x == 0 {
		return 1
	}
	return math.Sin(x*math.Pi) / (x * math.Pi)
}

// windows returns the window of each pixel along one axis.
func windows(from, to int) []window {
	scale := float64(from) / float64(to)
	stretch := max(scale, 1) // shrinking widens the filter, so that no pixel is skipped
	all := make([]window, to)
	var exact []float64
	for i := range all {
		center := float64((float64(i) + 0.5) * scale) // the conversions forbid a fused multiply-add
		reach := float64(lobes * stretch)
		first := max(int(center-reach+0.5), 0)
		end := min(int(center+reach+0.5), from)
		exact = exact[:0]
		total := 0.0
		for x := first; x < end; x++ {
			weight := lanczos((float64(x) - center + 0.5) * (1 / stretch))
			exact = append(exact, weight)
			total += weight
		}
		all[i] = window{first: first, weights: make([]int32, len(exact))}
		for k, weight := range exact {
			all[i].weights[k] = int32(math.Round(weight / total * (1 << precision)))
		}
	}
	return all
}

func toByte(sum int32) byte { return byte(min(max(sum>>precision, 0), 255)) }

func (p *RGB) resizeAcross(width int) *RGB {
	if width == p.Width {
		return p
	}
	resized := &RGB{Width: width, Height: p.Height, Pix: make([]byte, 3*width*p.Height)}
	columns := windows(p.Width, width)
	for y := range p.Height {
		from, to := p.row(y), resized.row(y)
		for x, window := range columns {
			var red, green, blue int32 = half, half, half
			for k, weight := range window.weights {
				pixel := from[3*(window.first+k):][:3]
				red += weight * int32(pixel[0])
				green += weight * int32(pixel[1])
				blue += weight * int32(pixel[2])
			}
			to[3*x], to[3*x+1], to[3*x+2] = toByte(red), toByte(green), toByte(blue)
		}
	}
	return resized
}

func (p *RGB) resizeDown(height int) *RGB {
	if height == p.Height {
		return p
	}
	resized := &RGB{Width: p.Width, Height: height, Pix: make([]byte, 3*p.Width*height)}
	sums := make([]int32, 3*p.Width)
	for y, window := range windows(p.Height, height) {
		clear(sums)
		for k, weight := range window.weights {
			for i, sample := range p.row(window.first + k) {
				sums[i] += weight * int32(sample)
			}
		}
		to := resized.row(y)
		for i, sum := range sums {
			to[i] = toByte(sum + half)
		}
	}
	return resized
}

func (p *RGB) row(y int) []byte { return p.Pix[3*p.Width*y:][:3*p.Width] }
