// Package openai carries Sapwood's contract over HTTP, in the shape of OpenAI's API.
//
// [Open] gives a model on another machine the interfaces of a local one. It may be on
// a Sapwood server, vLLM, SGLang, llama.cpp, Ollama or a hosted service:
//
//	model, err := openai.Open(ctx, "http://gpu-box:8000", nil)
//	...
//	reply, err := model.Generate(ctx, sapwood.GenerateRequest{Prompt: question})
//
// [NewHandler] is the other end, and is what "sapwood serve" runs. It serves any model
// to OpenAI's clients, and to Open.
//
// Both are safe for concurrent use. The package is pure Go and does not import package
// engine, so a program that uses only remote models builds without cgo.
package openai

// This folder is the client. The server is in internal/server, and the JSON that both speak
// in internal/wire.
//
// Take Generate on vLLM. Open has picked the server's dialect (dialect.go, dialect_vllm.go).
// The dialect writes the request, the link sends it and retries (link.go), its events are read
// as pieces (stream.go), and a collector makes a reply of those (generate.go).
//
// A new route is a file with a method of Model, which goes through call as those in score.go do.
