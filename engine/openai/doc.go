// Package openai carries Sapwood's contract over HTTP, in the shape of OpenAI's API.
//
// [Open] gives a model on another machine the interfaces of a local one. It may be on
// a Sapwood server, vLLM, SGLang, llama.cpp, Ollama or a hosted service.
//
// [NewHandler] is the other end, and is what "sapwood serve" runs. It serves any model
// to OpenAI's clients, and to Open.
//
// Both are safe for concurrent use. The package is pure Go and does not import package
// engine, so a program that uses only remote models builds without cgo.
package openai
