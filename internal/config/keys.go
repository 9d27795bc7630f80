package config

import "time"

// settings maps each key to the function that checks and stores its value, in the order of etc/commprof.toml.
func (c *Config) settings() map[string]setter {
	const century = 36500 // days
	all := map[string]setter{
		"cluster":                          text(&c.Cluster, identifier),
		"run_dir":                          text(&c.RunDir, absolutePath),
		"probe.exclude":                    list(&c.Probe.Exclude, programPattern),
		"probe.trace_limit":                sizeOrZero(&c.Probe.TraceLimit, 128<<20),
		"probe.trace_job_limit":            sizeOrZero(&c.Probe.TraceJobLimit, 1<<30),
		"policy.partitions":                list(&c.Policy.Partitions, partitionPattern),
		"policy.accounts":                  list(&c.Policy.Accounts, accountPattern),
		"policy.exclude_users":             list(&c.Policy.ExcludeUsers, accountName),
		"policy.exclude_programs":          list(&c.Policy.ExcludePrograms, programPattern),
		"policy.least_lost_core_hours":     number(&c.Policy.LeastLostCoreHours, 0, 1e9),
		"policy.mails_per_day":             count(&c.Policy.MailsPerDay, 1e6),
		"policy.pilot":                     boolean(&c.Policy.Pilot),
		"containers.bind":                  text(&c.Bind, oneOf(BindNever, BindAsked, BindAlways)),
		"mpit.performance":                 list(&c.MPIT.Performance, allowListEntry),
		"mpit.control":                     list(&c.MPIT.Control, allowListEntry),
		"mpit.environment":                 list(&c.MPIT.Environment, allowListEntry),
		"papi.library":                     text(&c.PAPI.Library, orEmpty(absolutePath)),
		"papi.off_in_partitions":           list(&c.PAPI.OffInPartitions, partitionPattern),
		"collector.spool_dir":              text(&c.Collector.SpoolDir, absolutePath),
		"collector.spool_limit":            size(&c.Collector.SpoolLimit, 64<<10),
		"collector.run_dir_limit":          sizeOrAuto(&c.Collector.RunDirLimit, 4<<20),
		"collector.job_limit":              sizeOrAuto(&c.Collector.JobLimit, 4<<20),
		"collector.heartbeat":              duration(&c.Collector.Heartbeat, time.Second),
		"collector.samples":                boolean(&c.Collector.Samples),
		"live.enabled":                     boolean(&c.Collector.Live),
		"live.interval":                    duration(&c.Collector.LiveInterval, time.Second),
		"live.snapshot_interval":           duration(&c.Collector.SnapshotInterval, time.Second),
		"live.hung_after":                  duration(&c.Collector.HungAfter, time.Second),
		"database.address":                 text(&c.Database.Address, socketOrHostPort),
		"database.name":                    text(&c.Database.Name, identifier),
		"database.archive_dir":             text(&c.Database.ArchiveDir, absolutePath),
		"database.nodes":                   number(&c.Database.Nodes, 1, 1e5),
		"database.collector_user":          text(&c.Database.Collector.User, identifier),
		"database.collector_password_file": text(&c.Database.Collector.PasswordFile, orEmpty(absolutePath)),
		"database.server_user":             text(&c.Database.Server.User, identifier),
		"database.server_password_file":    text(&c.Database.Server.PasswordFile, orEmpty(absolutePath)),
		"database.public_key":              text(&c.Database.PublicKey, orEmpty(publicKey)),
		"database.private_key_file":        text(&c.Database.PrivateKeyFile, absolutePath),
		"database.tls":                     boolean(&c.Database.TLS.Wanted),
		"database.tls_ca_file":             text(&c.Database.TLS.CAFile, orEmpty(absolutePath)),
		"server.socket":                    text(&c.Server.Socket, absolutePath),
		"server.listen":                    text(&c.Server.Listen, orEmpty(listenAddress)),
		"server.address":                   text(&c.Server.Address, orEmpty(hostPort)),
		"server.tls":                       boolean(&c.Server.TLS.Wanted),
		"server.tls_ca_file":               text(&c.Server.TLS.CAFile, orEmpty(absolutePath)),
		"server.tls_cert_file":             text(&c.Server.TLS.CertFile, orEmpty(absolutePath)),
		"server.tls_key_file":              text(&c.Server.TLS.KeyFile, orEmpty(absolutePath)),
		"server.relay_secret_file":         text(&c.Server.RelaySecretFile, orEmpty(absolutePath)),
		"server.poll":                      duration(&c.Server.Poll, 100*time.Millisecond),
		"server.deadline":                  duration(&c.Server.Deadline, time.Second),
		"slurm.bin_dir":                    text(&c.Slurm.BinDir, orEmpty(absolutePath)),
		"mail.from":                        text(&c.Mail.From, sender),
		"mail.domain":                      text(&c.Mail.Domain, orEmpty(domain)),
		"mail.smtp":                        text(&c.Mail.SMTP, orEmpty(hostPort)),
		"mail.sendmail":                    text(&c.Mail.Sendmail, absolutePath),
		"mail.smtp_tls":                    text(&c.Mail.TLS, oneOf("auto", "starttls", "tls", "none")),
		"mail.smtp_user":                   text(&c.Mail.Account.User, func(string) error { return nil }),
		"mail.smtp_password_file":          text(&c.Mail.Account.PasswordFile, orEmpty(absolutePath)),
		"mail.smtp_ca_file":                text(&c.Mail.CAFile, orEmpty(absolutePath)),
		"mail.allowed_domains":             list(&c.Mail.AllowedDomains, domainPattern),
		"retention.profile_days":           number(&c.Retention.ProfileDays, 0, century),
		"retention.summary_days":           number(&c.Retention.SummaryDays, 0, century),
		"retention.job_limit":              size(&c.Retention.JobLimit, 1<<10),
		"retention.store_limit":            sizeOrNone(&c.Retention.StoreLimit, 1<<10),
		"retention.database_share":         size(&c.Retention.DatabaseShare, 1<<10),
		"retention.trace_days":             number(&c.Retention.TraceDays, 0, century),
		"retention.trace_store_limit":      sizeOrNone(&c.Retention.TraceStoreLimit, 1<<10),
		"centre.staff_users":               list(&c.Centre.StaffUsers, accountName),
		"centre.staff_groups":              list(&c.Centre.StaffGroups, accountName),
		"centre.applications":              applications(&c.Centre.Applications),
		"log.format":                       text(&c.Log.Format, oneOf("text", "json")),
		"log.level":                        text(&c.Log.Level, oneOf("debug", "info", "warn", "error")),
		"metrics.server_listen":            text(&c.Metrics.ServerListen, orEmpty(listenAddress)),
		"metrics.collector_listen":         text(&c.Metrics.CollectorListen, orEmpty(listenAddress)),
		"xdmod.resource":                   text(&c.XDMoD.Resource, orEmpty(identifier)),
		"xdmod.home":                       text(&c.XDMoD.Home, orEmpty(absolutePath)),
		"predict.calibration":              text(&c.Predict.Calibration, orEmpty(absolutePath)),
		"advice.least_run_time":            duration(&c.Advice.LeastRunTime, 0),
		"advice.least_loss":                number(&c.Advice.LeastLoss, 0.01, 1),
		"advice.healthy_efficiency":        number(&c.Advice.HealthyEfficiency, 0, 1),
		"advice.least_startup":             duration(&c.Advice.LeastStartup, 0),
		"advice.tiny_message_bytes":        number(&c.Advice.TinyBytes, 0, 1e6),
		"advice.queue_length":              number(&c.Advice.QueueLength, 1, 1e9),
		"advice.fabric_errors":             number(&c.Advice.FabricErrors, 1, 1e9),
		"advice.congestion":                number(&c.Advice.Congestion, 0.01, 1e6),
		"advice.retransmissions":           number(&c.Advice.Retransmissions, 0.0001, 1),
	}
	for _, id := range FindingIDs() {
		all["advice.links."+id] = func(value any) error {
			var link string
			err := text(&link, orEmpty(webAddress))(value)
			if link != "" {
				c.Advice.Links[id] = link
			}
			return err
		}
	}
	return all
}

// FindingIDs lists the keys of [advice.links]. A test of the findings holds it against theirs.
func FindingIDs() []string {
	return []string{
		"busy-polling", "collective-wait", "costly-startup", "fabric-congestion", "fabric-errors", "idle-cores", "large-transfers",
		"late-sender", "load-imbalance", "missing-rank", "poor-placement", "root-bottleneck", "serial-io", "shared-cores",
		"slow-mpi-io", "slow-node", "stalled", "tcp-on-fabric", "tiny-messages", "unexpected-queue",
	}
}
