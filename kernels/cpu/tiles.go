package cpu

// #include "program.h"
import "C"

import (
	"runtime"
	"slices"
	"unsafe"

	"github.com/sapwood/sapwood/internal/op"
)

// attention is the plan that every layer's attention follows. It puts
// neighbouring rows into tiles, which read the keys that they share only once.
type attention struct {
	tiles   []C.struct_tile
	viewers []C.struct_viewer
	spans   []C.struct_span
	paths   [C.QUERIES][]int32 // the slots of a tile's rows, after their context
}

// plan makes tiles of up to size of the given rows, which rise.
func (a *attention) plan(batch *op.Batch, rows []int32, size int) {
	a.tiles, a.viewers, a.spans = a.tiles[:0], a.viewers[:0], a.spans[:0]
	for _, group := range batch.Groups {
		count, _ := slices.BinarySearch(rows, int32(group.First+group.Rows))
		if count == 0 {
			continue
		}
		context := a.addSpans(group.Context)
		for members := range slices.Chunk(rows[:count], size) {
			a.addTile(batch, context, members)
		}
		rows = rows[count:]
	}
}

func (a *attention) addTile(batch *op.Batch, context C.struct_range, rows []int32) {
	var common []int32
	for i, row := range rows {
		path := a.paths[i][:0]
		for ; row >= 0; row = batch.Parents[row] {
			path = append(path, batch.Slots[row])
		}
		slices.Reverse(path)
		a.paths[i] = path
		if i == 0 {
			common = path
		}
		shared := 0
		for shared < min(len(common), len(path)) && common[shared] == path[shared] {
			shared++
		}
		common = common[:shared]
	}
	viewers := C.struct_range{C.int(len(a.viewers)), C.int(len(rows))}
	a.tiles = append(a.tiles, C.struct_tile{viewers: viewers, context: context, common: a.addSpans(common)})
	for i, row := range rows {
		a.viewers = append(a.viewers, C.struct_viewer{row: C.int(row), tail: a.addSpans(a.paths[i][len(common):])})
	}
}

func (a *attention) addSpans(slots []int32) C.struct_range {
	first := len(a.spans)
	for i, slot := range slots {
		if i > 0 && slot == slots[i-1]+1 && slot%op.PageSlots != 0 {
			a.spans[len(a.spans)-1].count++
		} else {
			a.spans = append(a.spans, C.struct_span{slot: C.int(slot), count: 1})
		}
	}
	return C.struct_range{C.int(first), C.int(len(a.spans) - first)}
}

// appendAcross cuts each group that has a source into tiles.
func appendAcross(tiles []C.struct_across_tile, batch *op.Batch) []C.struct_across_tile {
	for _, group := range batch.Groups {
		if group.Source.Len() == 0 {
			continue
		}
		source := C.struct_range{C.int(group.Source.First), C.int(group.Source.Len())}
		for done := 0; done < group.Rows; done += C.QUERIES {
			rows := C.struct_range{C.int(group.First + done), C.int(min(C.QUERIES, group.Rows-done))}
			tiles = append(tiles, C.struct_across_tile{rows: rows, source: source})
		}
	}
	return tiles
}

func (a *attention) pinned(pinner *runtime.Pinner) C.struct_attention {
	return C.struct_attention{
		tiles: unsafe.SliceData(pin(pinner, a.tiles)), tile_count: C.int(len(a.tiles)),
		viewers: unsafe.SliceData(pin(pinner, a.viewers)), spans: unsafe.SliceData(pin(pinner, a.spans)),
	}
}
