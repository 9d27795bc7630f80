// Package cache shares a slow answer, or its failure, among all who ask for it within a while.
package cache

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const mostAnswers = 1 << 16

// Life says for how long an answer is kept, from when it came.
type Life func(took time.Duration, err error) time.Duration

// For keeps every answer equally long.
func For(life time.Duration) Life { return func(time.Duration, error) time.Duration { return life } }

// Cache holds answers by key. It does not use lru's expirable cache, whose timer ticks a hundred times in each life for as long
// as the program runs: that would disturb the jobs on a compute node.
type Cache[Key comparable, Value any] struct {
	life    Life
	answers *lru.Cache[Key, *Answer[Value]]
}

// New makes an empty cache.
func New[Key comparable, Value any](life Life) *Cache[Key, Value] {
	answers, _ := lru.New[Key, *Answer[Value]](mostAnswers) // it refuses only a size below 1
	return &Cache[Key, Value]{life, answers}
}

// Answer may still be on its way.
type Answer[Value any] struct {
	Began time.Time
	done  chan struct{}
	value Value
	err   error
}

// Begin runs find in the background, unless the key's answer is fresh or on its way. A panic in it becomes its error.
func (c *Cache[Key, Value]) Begin(key Key, find func() (Value, error)) *Answer[Value] {
	answer := &Answer[Value]{Began: time.Now(), done: make(chan struct{})}
	if known, found, _ := c.answers.PeekOrAdd(key, answer); found {
		return known
	}
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				answer.err = fmt.Errorf("%v\n%s", cause, debug.Stack())
			}
			if life := c.life(time.Since(answer.Began), answer.err); life > 0 {
				time.AfterFunc(life, func() { c.answers.Remove(key) })
			} else {
				c.answers.Remove(key)
			}
			close(answer.done)
		}()
		answer.value, answer.err = find()
	}()
	return answer
}

// Get waits for the key's answer. Only patience bounds find, so that one caller's hanging up costs the others nothing.
func (c *Cache[Key, Value]) Get(
	ctx context.Context, key Key, patience time.Duration, find func(context.Context) (Value, error),
) (Value, error) {
	return c.Begin(key, func() (Value, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		return find(ctx)
	}).Wait(ctx)
}

// Wait outlasts a find that hangs, if the context ends.
func (a *Answer[Value]) Wait(ctx context.Context) (value Value, err error) {
	select {
	case <-a.done:
		return a.value, a.err
	case <-ctx.Done():
		return value, ctx.Err()
	}
}
