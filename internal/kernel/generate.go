package kernel

//go:generate go -C asmgen run . -pkg kernel -out ../max_avx2_amd64.s -stubs ../max_avx2_amd64.go max
//go:generate go -C asmgen run . -pkg kernel -out ../hash_avx2_amd64.s -stubs ../hash_avx2_amd64.go hash
//go:generate go -C asmgen run . -pkg kernel -out ../select_avx2_amd64.s -stubs ../select_avx2_amd64.go select
//go:generate go -C asmgen run . -pkg kernel -out ../unpack_avx2_amd64.s -stubs ../unpack_avx2_amd64.go unpack
