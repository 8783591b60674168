//go:build full

package main

import "testing"

func TestFullDeliveryOnTheDefaultModel(t *testing.T) { playDelivery(t) }
