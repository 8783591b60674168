// Package wire is OpenAI's JSON, for the client and the server alike, and its conversions
// to and from the contract's types. A route's types are in the file of its name. A pointer
// stands where zero and absent differ.
package wire
