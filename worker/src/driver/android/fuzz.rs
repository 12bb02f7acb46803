//! Mutated UI dumps, logs and lists of windows.

use throng_fuzz::Fuzz;

use super::Capture;

const DUMP: &str = r#"<?xml version='1.0' encoding='UTF-8' standalone='yes' ?><hierarchy rotation="1">
<node class="android.widget.FrameLayout" package="org.example" enabled="true" bounds="[0,0][1080,2400]">
<node class="android.widget.TextView" text="Notes &amp; lists" enabled="true" bounds="[40,90][600,200]" />
<node class="android.widget.EditText" resource-id="org.example:id/title" hint="Title" enabled="true" bounds="[40,220][1040,340]" />
<node class="android.widget.ListView" scrollable="true" enabled="true" bounds="[0,400][1080,2000]">
<node class="android.widget.LinearLayout" clickable="true" long-clickable="true" enabled="true" bounds="[0,400][1080,600]">
<node class="android.widget.CheckBox" text="Milk" checkable="true" checked="false" enabled="true" bounds="[0,420][500,580]" />
</node>
</node>
<node class="android.widget.ImageButton" content-desc="Save" clickable="true" enabled="true" bounds="[860,2100][1040,2280]" />
</node>
</hierarchy>"#;

const WINDOWS: &str = "WINDOW MANAGER WINDOWS (dumpsys window windows)
  Window #0 Window{1a2b u0 Application Not Responding: org.example}:
    mHasSurface=true isReadyForDisplay()=true
  Window #1 Window{3c4d u0 org.example/.Main}:
    isVisible=true
  mCurrentFocus=Window{3c4d u0 org.example/org.example.Main}
";

#[test]
fn fuzz_each_widget_of_a_dump_has_a_handle_of_its_own_and_an_area() {
    Fuzz::of([DUMP]).check(|dump| {
        let Ok(Capture::Dump { widgets, .. }) = Capture::read(dump.as_bytes()) else { return false };
        let mut handles = std::collections::HashSet::new();
        assert!(
            widgets.iter().all(|placed| handles.insert(placed.inspected.widget.handle) && placed.bounds.area() > 0)
        );
        !widgets.is_empty()
    });
}

#[test]
fn fuzz_a_log_gives_each_bug_once_under_a_title_of_one_line() {
    Fuzz::of([include_str!("mingled.log")]).cases(100).check(|log| {
        let Ok(Capture::Log { bugs }) = Capture::read(log.as_bytes()) else { return false };
        let mut ids = std::collections::HashSet::new();
        assert!(bugs.iter().all(|bug| ids.insert(&bug.id) && !bug.title.contains('\n')));
        !bugs.is_empty()
    });
}

#[test]
fn fuzz_the_activity_in_front_is_one_that_the_list_names() {
    Fuzz::of([WINDOWS]).check(|list| {
        let Ok(Capture::Windows(windows)) = Capture::read(list.as_bytes()) else { return false };
        assert!(list.contains(&windows.package) && windows.package.is_empty() == windows.activity.is_empty());
        !windows.package.is_empty()
    });
}
