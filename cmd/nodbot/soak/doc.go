// Package soak breaks running bots on purpose, and then holds them to their promises.
//
// Invariants:
//   - The bots are real processes. The chats, the model and the tools stand outside the blast.
//   - What ran is counted by the tools' server, and what was allowed by those who tapped:
//     neither is taken from the bot.
//   - A seed fixes the requests and the faults, and their order. Timing is the machine's.
package soak
