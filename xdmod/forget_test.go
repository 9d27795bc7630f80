package xdmod

import (
	"fmt"
	"testing"

	"commprof/store"
	"commprof/test/mysqld"
	"commprof/test/rig"
	"commprof/xdmod/feed"
)

// The tables have only the columns that matter here.
func TestDeletedRunsLeaveTheRealm(t *testing.T) {
	db := mysqld.Start(t).Root
	db.SetMaxOpenConns(1)
	_, err := db.Exec(`CREATE DATABASE modw; CREATE DATABASE modw_mpicomm; USE modw_mpicomm;
		CREATE TABLE modw.resourcefact SELECT 1 AS id, 'hpc' AS code UNION SELECT 2, 'other';
		CREATE TABLE modw.job_tasks SELECT 1 AS job_id, 1 AS resource_id, 7 AS local_job_id_raw, 100 AS start_time_ts
			UNION SELECT 2, 1, 7, 200 UNION SELECT 3, 2, 7, 100;
		CREATE TABLE job SELECT job_id, 10 + job_id AS end_day_id, job_id AS application_id, 1 AS library_id FROM modw.job_tasks;
		CREATE TABLE staging SELECT code AS resource, local_job_id_raw AS job_id_raw, start_time_ts AS start_ts
			FROM modw.job_tasks JOIN modw.resourcefact ON id = resource_id;
		CREATE TABLE incoming SELECT * FROM staging;
		CREATE TABLE application SELECT job_id AS id FROM job UNION SELECT -1;
		CREATE TABLE library SELECT 1 AS id;
		CREATE TABLE end_day (end_day_id INT PRIMARY KEY, last_modified TIMESTAMP NULL);
		CREATE TABLE loaded_file (name TEXT, sha256 TEXT); USE test`)
	rig.Check(t, err)
	runs := []string{fmt.Sprintf("%x", store.RunMark(7, 100)), fmt.Sprintf("%x", store.RunMark(8, 200))}
	forget(feed.Deleted{Resource: "hpc", Runs: runs}, func(statement string, arguments ...string) [][]string {
		var values []any
		for _, argument := range arguments {
			values = append(values, argument)
		}
		_, err := db.Exec(statement, values...)
		rig.Check(t, err)
		return nil
	})
	for columns, want := range map[[2]string]string{
		{"job", "job_id"}: "2,3", {"end_day", "end_day_id"}: "11", {"application", "id"}: "-1,2,3", {"library", "id"}: "1",
		{"staging", "resource, start_ts"}: "hpc200,other100", {"incoming", "resource, start_ts"}: "hpc200,other100",
	} {
		var got string
		statement := fmt.Sprintf("SELECT GROUP_CONCAT(%s ORDER BY %[1]s) FROM %s.%s", columns[1], schema, columns[0])
		rig.Check(t, db.QueryRow(statement).Scan(&got))
		same(t, columns[0], got, want)
	}
}
