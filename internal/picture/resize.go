package picture

import (
	"encoding/binary"
	"math"
	"slices"
)

// Resize returns the picture at another size, byte for byte as the Lanczos filter of Pillow 13 does: along one
// axis and then the other, in fixed point, rounding to bytes in between. At the same size it returns p itself.
func (p *RGB) Resize(width, height int) *RGB {
	rowsLost, columnsLost := p.Height-height, p.Width-width
	if rowsLost > max(2*columnsLost, 0) {
		return p.resizeDown(height).resizeAcross(width)
	}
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

// lanes is how many bytes [blend] works on at once.
const lanes = 8

// blend returns the weighted sum of words that are stride bytes apart, for each of their bytes.
// One multiplication serves two bytes, whose sums are the halves of a uint64.
func blend(words []byte, stride int, weights []int32) uint64 {
	const start = bothHalves * (256<<precision + half) // the 256 keeps a sum positive
	var a, b, c, d uint64 = start, start, start, start
	at := 0
	for _, weight := range weights {
		word := binary.LittleEndian.Uint64(words[at : at+lanes])
		a += uint64(weight) * (word & lowBytes)
		b += uint64(weight) * (word >> 8 & lowBytes)
		c += uint64(weight) * (word >> 16 & lowBytes)
		d += uint64(weight) * (word >> 24 & lowBytes)
		at += stride
	}
	return clamp(a) | clamp(b)<<8 | clamp(c)<<16 | clamp(d)<<24
}

const (
	bothHalves = 1<<32 | 1
	lowBytes   = bothHalves * 0xff
)

// clamp turns each half into a byte. Its whole part is 256 more than the value, so bit 8 says that
// the value fits, and bit 9 that it is too large.
func clamp(sums uint64) uint64 {
	whole := sums >> precision
	fits := whole >> 8 & bothHalves
	overflows := whole >> 9 & bothHalves
	return whole&(fits*0xff) | overflows*0xff
}

// resizeAcross interleaves eight rows at a time, so that a word holds one sample of each.
func (p *RGB) resizeAcross(width int) *RGB {
	if width == p.Width {
		return p
	}
	resized := &RGB{Width: width, Height: p.Height, Pix: make([]byte, 3*width*p.Height, 3*width*p.Height+lanes)}
	columns := windows(p.Width, width)
	from := make([]byte, 3*p.Width*lanes)
	to := make([]uint64, 3*width)
	for top := 0; top < p.Height; top += lanes {
		rows := min(lanes, p.Height-top)
		for lane := range rows {
			for i, sample := range p.row(top + lane) {
				from[i*lanes+lane] = sample
			}
		}
		for x, window := range columns {
			for channel := range 3 {
				to[3*x+channel] = blend(from[(3*window.first+channel)*lanes:], 3*lanes, window.weights)
			}
		}
		for lane := range rows {
			row := resized.row(top + lane)
			for i, word := range to {
				row[i] = byte(word >> (8 * lane & 63))
			}
		}
	}
	return resized
}

// resizeDown lets the last word of a row run on into the next row, which is written afterwards.
func (p *RGB) resizeDown(height int) *RGB {
	if height == p.Height {
		return p
	}
	stride := 3 * p.Width
	from := slices.Grow(p.Pix, lanes)[:len(p.Pix)+lanes]
	to := make([]byte, stride*height+lanes)
	for y, window := range windows(p.Height, height) {
		for i := 0; i < stride; i += lanes {
			binary.LittleEndian.PutUint64(to[y*stride+i:], blend(from[window.first*stride+i:], stride, window.weights))
		}
	}
	return &RGB{Width: p.Width, Height: height, Pix: to[:stride*height]}
}

func (p *RGB) row(y int) []byte { return p.Pix[3*p.Width*y:][:3*p.Width] }
