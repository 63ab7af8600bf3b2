// Package simd holds the loops that need vector instructions. Each has an AVX2
// form, chosen at run time (Positions one for AVX-512 too), and a portable twin that serves other processors
// and the purego build tag.
//
// Kernels work on whole vectors, so text must be followed by record.Padding
// bytes of capacity. A mask has one bit for each byte of text, lowest bit first.
//
// The assembly is written by the programs in generate, which is a module of its
// own so that users never download avo. Run go generate here after changing one.
package simd
