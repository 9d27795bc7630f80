// Code generated from probe/calls/calls.txt by `make generate`. DO NOT EDIT.

package profile

// TraitsOf returns the traits of a call such as "MPI_Send". Any other name has none.
func TraitsOf(call string) Traits {
	switch call {
	case "MPI_Init", "MPI_Init_thread", "MPI_Session_init":
		return Traits{Family: "lifecycle", StartsMPI: true}
	case "MPI_Finalize", "MPI_Session_finalize":
		return Traits{Family: "lifecycle", EndsMPI: true}
	case "MPI_Send", "MPI_Rsend":
		return Traits{Family: "send"}
	case "MPI_Bsend", "MPI_Pready", "MPI_Pready_range", "MPI_Pready_list":
		return Traits{Family: "send", Local: true}
	case "MPI_Ssend":
		return Traits{Family: "send", Synchronous: true}
	case "MPI_Isend", "MPI_Irsend":
		return Traits{Family: "send", Nonblocking: true}
	case "MPI_Ibsend":
		return Traits{Family: "send", Local: true, Nonblocking: true}
	case "MPI_Issend":
		return Traits{Family: "send", Nonblocking: true, Synchronous: true}
	case "MPI_Sendrecv", "MPI_Sendrecv_replace":
		return Traits{Family: "send", Exchange: true}
	case "MPI_Isendrecv", "MPI_Isendrecv_replace":
		return Traits{Family: "send", Exchange: true, Nonblocking: true}
	case "MPI_Send_init", "MPI_Rsend_init", "MPI_Psend_init":
		return Traits{Family: "send", Persistent: true}
	case "MPI_Bsend_init":
		return Traits{Family: "send", Local: true, Persistent: true}
	case "MPI_Ssend_init":
		return Traits{Family: "send", Persistent: true, Synchronous: true}
	case "MPI_Recv", "MPI_Mrecv", "MPI_Probe", "MPI_Mprobe":
		return Traits{Family: "receive"}
	case "MPI_Irecv", "MPI_Imrecv":
		return Traits{Family: "receive", Nonblocking: true}
	case "MPI_Recv_init", "MPI_Precv_init":
		return Traits{Family: "receive", Persistent: true}
	case "MPI_Start", "MPI_Startall", "MPI_Cancel", "MPI_Request_free":
		return Traits{Family: "request"}
	case "MPI_Wait", "MPI_Waitall", "MPI_Waitany", "MPI_Waitsome",
		"MPI_Buffer_detach", "MPI_Buffer_flush", "MPI_Comm_detach_buffer", "MPI_Comm_flush_buffer",
		"MPI_Session_detach_buffer", "MPI_Session_flush_buffer":
		return Traits{Family: "wait"}
	case "MPI_Buffer_iflush", "MPI_Comm_iflush_buffer", "MPI_Session_iflush_buffer":
		return Traits{Family: "wait", Nonblocking: true}
	case "MPI_Test", "MPI_Testall", "MPI_Testany", "MPI_Testsome",
		"MPI_Iprobe", "MPI_Improbe", "MPI_Parrived", "MPI_Request_get_status",
		"MPI_Request_get_status_all", "MPI_Request_get_status_any", "MPI_Request_get_status_some":
		return Traits{Family: "poll"}
	case "MPI_Barrier":
		return Traits{Family: "collective", Barrier: true, Meeting: true}
	case "MPI_Ibarrier":
		return Traits{Family: "collective", Barrier: true, Meeting: true, Nonblocking: true}
	case "MPI_Barrier_init":
		return Traits{Family: "collective", Barrier: true, Meeting: true, Persistent: true}
	case "MPI_Bcast", "MPI_Scatter", "MPI_Scatterv":
		return Traits{Family: "collective", FromRoot: true, Rooted: true}
	case "MPI_Ibcast", "MPI_Iscatter", "MPI_Iscatterv":
		return Traits{Family: "collective", FromRoot: true, Nonblocking: true, Rooted: true}
	case "MPI_Bcast_init", "MPI_Scatter_init", "MPI_Scatterv_init":
		return Traits{Family: "collective", FromRoot: true, Persistent: true, Rooted: true}
	case "MPI_Reduce":
		return Traits{Family: "collective", Reduces: true, Rooted: true}
	case "MPI_Ireduce":
		return Traits{Family: "collective", Nonblocking: true, Reduces: true, Rooted: true}
	case "MPI_Reduce_init":
		return Traits{Family: "collective", Persistent: true, Reduces: true, Rooted: true}
	case "MPI_Allreduce", "MPI_Reduce_scatter_block":
		return Traits{Family: "collective", Meeting: true, Reduces: true}
	case "MPI_Iallreduce", "MPI_Ireduce_scatter_block":
		return Traits{Family: "collective", Meeting: true, Nonblocking: true, Reduces: true}
	case "MPI_Allreduce_init", "MPI_Reduce_scatter_block_init":
		return Traits{Family: "collective", Meeting: true, Persistent: true, Reduces: true}
	case "MPI_Scan", "MPI_Exscan", "MPI_Reduce_scatter":
		return Traits{Family: "collective", Reduces: true}
	case "MPI_Iscan", "MPI_Iexscan", "MPI_Ireduce_scatter":
		return Traits{Family: "collective", Nonblocking: true, Reduces: true}
	case "MPI_Scan_init", "MPI_Exscan_init", "MPI_Reduce_scatter_init":
		return Traits{Family: "collective", Persistent: true, Reduces: true}
	case "MPI_Gather", "MPI_Gatherv":
		return Traits{Family: "collective", Rooted: true}
	case "MPI_Igather", "MPI_Igatherv":
		return Traits{Family: "collective", Nonblocking: true, Rooted: true}
	case "MPI_Gather_init", "MPI_Gatherv_init":
		return Traits{Family: "collective", Persistent: true, Rooted: true}
	case "MPI_Allgather", "MPI_Alltoall":
		return Traits{Family: "collective", Meeting: true}
	case "MPI_Iallgather", "MPI_Ialltoall":
		return Traits{Family: "collective", Meeting: true, Nonblocking: true}
	case "MPI_Allgather_init", "MPI_Alltoall_init":
		return Traits{Family: "collective", Meeting: true, Persistent: true}
	case "MPI_Allgatherv", "MPI_Alltoallv", "MPI_Alltoallw", "MPI_Neighbor_allgather",
		"MPI_Neighbor_allgatherv", "MPI_Neighbor_alltoall", "MPI_Neighbor_alltoallv", "MPI_Neighbor_alltoallw":
		return Traits{Family: "collective"}
	case "MPI_Iallgatherv", "MPI_Ialltoallv", "MPI_Ialltoallw", "MPI_Ineighbor_allgather",
		"MPI_Ineighbor_allgatherv", "MPI_Ineighbor_alltoall", "MPI_Ineighbor_alltoallv", "MPI_Ineighbor_alltoallw":
		return Traits{Family: "collective", Nonblocking: true}
	case "MPI_Allgatherv_init", "MPI_Alltoallv_init", "MPI_Alltoallw_init", "MPI_Neighbor_allgather_init",
		"MPI_Neighbor_allgatherv_init", "MPI_Neighbor_alltoall_init", "MPI_Neighbor_alltoallv_init", "MPI_Neighbor_alltoallw_init":
		return Traits{Family: "collective", Persistent: true}
	case "MPI_Put", "MPI_Get", "MPI_Accumulate", "MPI_Get_accumulate",
		"MPI_Fetch_and_op", "MPI_Compare_and_swap", "MPI_Win_create", "MPI_Win_allocate",
		"MPI_Win_allocate_shared", "MPI_Win_create_dynamic", "MPI_Win_attach", "MPI_Win_detach",
		"MPI_Win_set_info", "MPI_Win_free", "MPI_Win_post", "MPI_Win_test",
		"MPI_Win_lock", "MPI_Win_lock_all", "MPI_Win_unlock", "MPI_Win_unlock_all",
		"MPI_Win_flush", "MPI_Win_flush_all", "MPI_Win_flush_local", "MPI_Win_flush_local_all",
		"MPI_Win_sync":
		return Traits{Family: "one-sided"}
	case "MPI_Rput", "MPI_Rget", "MPI_Raccumulate", "MPI_Rget_accumulate":
		return Traits{Family: "one-sided", Nonblocking: true}
	case "MPI_Win_fence", "MPI_Win_start", "MPI_Win_complete", "MPI_Win_wait":
		return Traits{Family: "one-sided", Epoch: true}
	case "MPI_File_open", "MPI_File_close", "MPI_File_sync":
		return Traits{Family: "io", FileMetadata: true}
	case "MPI_File_delete", "MPI_File_set_size", "MPI_File_get_size", "MPI_File_preallocate",
		"MPI_File_set_info", "MPI_File_set_atomicity", "MPI_File_set_view", "MPI_File_seek",
		"MPI_File_seek_shared", "MPI_File_get_position_shared", "MPI_File_write", "MPI_File_write_shared",
		"MPI_File_write_at":
		return Traits{Family: "io"}
	case "MPI_File_read", "MPI_File_read_shared", "MPI_File_read_at":
		return Traits{Family: "io", ReadsFile: true}
	case "MPI_File_read_all", "MPI_File_read_ordered", "MPI_File_read_at_all", "MPI_File_read_all_begin",
		"MPI_File_read_ordered_begin", "MPI_File_read_at_all_begin":
		return Traits{Family: "io", Aggregated: true, ReadsFile: true}
	case "MPI_File_iread", "MPI_File_iread_shared", "MPI_File_iread_at":
		return Traits{Family: "io", Nonblocking: true, ReadsFile: true}
	case "MPI_File_iread_all", "MPI_File_iread_at_all":
		return Traits{Family: "io", Aggregated: true, Nonblocking: true, ReadsFile: true}
	case "MPI_File_read_all_end", "MPI_File_read_ordered_end", "MPI_File_read_at_all_end", "MPI_File_write_all",
		"MPI_File_write_ordered", "MPI_File_write_at_all", "MPI_File_write_all_begin", "MPI_File_write_ordered_begin",
		"MPI_File_write_at_all_begin", "MPI_File_write_all_end", "MPI_File_write_ordered_end", "MPI_File_write_at_all_end":
		return Traits{Family: "io", Aggregated: true}
	case "MPI_File_iwrite", "MPI_File_iwrite_shared", "MPI_File_iwrite_at":
		return Traits{Family: "io", Nonblocking: true}
	case "MPI_File_iwrite_all", "MPI_File_iwrite_at_all":
		return Traits{Family: "io", Aggregated: true, Nonblocking: true}
	case "MPI_Comm_dup", "MPI_Comm_dup_with_info", "MPI_Comm_create", "MPI_Comm_split",
		"MPI_Comm_split_type", "MPI_Intercomm_merge", "MPI_Cart_create", "MPI_Cart_sub",
		"MPI_Graph_create", "MPI_Dist_graph_create", "MPI_Dist_graph_create_adjacent", "MPI_Comm_create_group",
		"MPI_Comm_create_from_group", "MPI_Intercomm_create", "MPI_Intercomm_create_from_groups", "MPI_Comm_set_info",
		"MPI_Comm_free":
		return Traits{Family: "communicator"}
	case "MPI_Comm_idup", "MPI_Comm_idup_with_info":
		return Traits{Family: "communicator", Nonblocking: true}
	case "MPI_Comm_spawn", "MPI_Comm_spawn_multiple", "MPI_Comm_accept", "MPI_Comm_connect",
		"MPI_Comm_join", "MPI_Comm_disconnect", "MPI_Open_port", "MPI_Close_port",
		"MPI_Publish_name", "MPI_Unpublish_name", "MPI_Lookup_name", "MPI_Abort":
		return Traits{Family: "process"}
	}
	return Traits{}
}
