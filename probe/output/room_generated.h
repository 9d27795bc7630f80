// Code generated from probe/segment/room.go by `make generate`. DO NOT EDIT.
#pragma once

#define KEEPER_PATIENCE 5
#define KEEPER_SOCKET "keeper.socket"
#define ROOM_FULL 1
#define ROOM_GRANTED 0
#define ROOM_NO_KEEPER 3
#define ROOM_OVER_QUOTA 2
#define SUFFIX_NO_KEEPER ".no-keeper"
#define SUFFIX_OVER_QUOTA ".over-quota"
