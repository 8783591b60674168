// Package agent makes behavior-tree nodes of models and voices.
//
// [CompletionCondition] and its short form [Ask] decide, [Generate] writes,
// [SplitSentences], [Speak] and [Say] talk, and [ReadLine], [Listen] and [Transcribe]
// hear. [Chat] is a whole conversation that is typed, made of [ChatHear], [ChatFarewell],
// [ChatGoodbye] and [ChatReply], and [VoiceChat] is the same tree behind a microphone.
// They know models only through the interfaces of package sapwood, so a test
// can script them.
//
// No node blocks a tick. Each is Running while its model works, and cancels that
// work when halted. A model's error is an error of the tree, never a Failure.
//
// Nodes hold nothing to close, and never close a model or a voice: do that after
// [tree.Tree.Run] has returned. Any number of nodes and trees may share one. A
// function that makes a request runs off the ticking goroutine.
package agent
