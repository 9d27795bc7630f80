//go:build !amd64 && !arm64

package samples

func olderCalls() []callRow { return nil }
