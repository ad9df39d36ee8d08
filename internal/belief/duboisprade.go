package belief

// duboisPrade gives the mass of each choice of one set per source to the sets'
// intersection or, if that is empty, to their union (Dubois and Prade 1988).
// Choices with the same intersection and union are carried together, so there
// are at most 3ⁿ of them on n hypotheses, however many sources there are.
func duboisPrade(masses []Mass) (Mass, error) {
	frame := masses[0].Frame()
	size := frame.Size()
	pairs, next := scratch(1 << (2 * size)) // indexed by intersection<<size | union
	pairs[frame<<size] = 1
	for _, m := range masses {
		clear(next)
		for pair, x := range pairs {
			if x == 0 {
				continue
			}
			for b, y := range m.of {
				next[pair&(b<<size|int(frame))|b] += x * y
			}
		}
		pairs, next = next, pairs
	}
	fused := make([]float64, frame+1)
	for pair, x := range pairs {
		if intersection := pair >> size; intersection != 0 {
			fused[intersection] += x
		} else {
			fused[Set(pair)&frame] += x
		}
	}
	return Mass{fused}, nil
}
